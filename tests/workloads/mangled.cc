// SPDX-License-Identifier: MIT
// Names of C++, each called a number of times of its own. Compiled twice, once with -DSECOND.
#define KEEP __attribute__((noinline))

extern volatile long total;

namespace shop
{
struct Cart {
	KEEP Cart()
	{
		total++;
	}
	KEEP virtual ~Cart()
	{
		total--;
	}
	KEEP void add(int n)
	{
		total += n;
	}
	KEEP void add(const char *name)
	{
		total += *name;
	}
	KEEP void add_all(int n)
	{
		total += 2 * n;
	}
	KEEP void operator()(int n)
	{
		total ^= n;
	}
	void tick()
	{
		total |= 1;
	}
};

template <typename A, typename B> KEEP void swap(A a, B b)
{
	total += a - b;
}

// Both units describe the one copy of this that the linker keeps.
inline KEEP void shared(Cart &cart)
{
	total += 3;
	cart.tick();
}

namespace
{
inline void add(int n)
{
	total -= n;
}
} // namespace
} // namespace shop

#ifdef SECOND
volatile long total;

void second(shop::Cart *cart)
{
	shop::shared(*cart);
	delete cart;
}
#else
void second(shop::Cart *cart);

static KEEP void plain(int n)
{
	total += n;
}

int main()
{
	shop::Cart cart;

	cart.add(1);
	cart.add("tea");
	cart.add_all(1);
	for (int i = 0; i < 3; i++)
		cart(i);
	shop::swap(1, 2L);
	shop::swap(1L, 2);
	shop::shared(cart);
	shop::add(4);
	plain(5);
	second(new shop::Cart);
}
#endif
