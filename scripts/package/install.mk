# SPDX-License-Identifier: MIT
#
#   make install     the tools, the bt-* commands, man pages and completion, under DESTDIR and PREFIX
#   make uninstall   remove them
#   make deb         build/bttools_VERSION_ARCH.deb

PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
DATADIR ?= $(PREFIX)/share
MANDIR ?= $(DATADIR)/man
BASH_COMPLETION_DIR ?= $(DATADIR)/bash-completion/completions
ZSH_COMPLETION_DIR ?= $(DATADIR)/zsh/site-functions

COMMANDS := $(wildcard scripts/bt-*)
COMMAND_PARTS := $(wildcard scripts/lib/*)
# The commands find their parts by a relative path, so that an installed tree can be moved.
PARTS_FROM_BINDIR = $(shell realpath -ms --relative-to='$(BINDIR)' '$(DATADIR)/bttools')
MAN1 := $(addprefix $(O)/man/,btstat.1 btscript.1 bttools-pipelines.1)
# Every other page of docs/ is a man page too, unless it is about the project.
NOT_MAN7 := btstat btscript pipelines architecture changelog development internals performance \
	recording-format
MAN7 := $(patsubst %,$(O)/man/bttools-%.7,$(filter-out $(NOT_MAN7),$(basename $(notdir $(wildcard docs/*.md)))))
MAN_MAKER := scripts/package/man-page scripts/package/man-page.awk

.PHONY: man install uninstall deb

man: $(MAN1) $(MAN7)

define make_man_page
$(call step,MAN)
$(Q)scripts/package/man-page $(@F) $(VERSION) $< $(notdir $(MAN1) $(MAN7)) >$@
endef

$(O)/man/%.1: docs/%.md $(MAN_MAKER)
	$(make_man_page)

$(O)/man/bttools-%.1: docs/%.md $(MAN_MAKER)
	$(make_man_page)

$(O)/man/bttools-%.7: docs/%.md $(MAN_MAKER)
	$(make_man_page)

install: all man
	install -D -t '$(DESTDIR)$(BINDIR)' $(TOOLS) $(COMMANDS)
	cd '$(DESTDIR)$(BINDIR)' && sed -i '/^lib=/s|/lib$$|/"$(PARTS_FROM_BINDIR)"|' $(notdir $(COMMANDS))
	install -D -m 644 -t '$(DESTDIR)$(DATADIR)/bttools' $(COMMAND_PARTS)
	install -D -m 644 -t '$(DESTDIR)$(MANDIR)/man1' $(MAN1)
	install -D -m 644 -t '$(DESTDIR)$(MANDIR)/man7' $(MAN7)
	for name in $(notdir $(COMMANDS)); do \
		ln -sf bttools-pipelines.1 '$(DESTDIR)$(MANDIR)'/man1/$$name.1 || exit; \
	done
	install -D -m 644 scripts/completion/bttools.bash '$(DESTDIR)$(BASH_COMPLETION_DIR)/btstat'
	ln -sf btstat '$(DESTDIR)$(BASH_COMPLETION_DIR)/btscript'
	install -D -m 644 scripts/completion/bttools.zsh '$(DESTDIR)$(ZSH_COMPLETION_DIR)/_bttools'

# $(call remove,DIRECTORY,FILES)
remove = $(RM) $(foreach name,$(notdir $(2)),'$(DESTDIR)$(1)/$(name)')

uninstall:
	$(call remove,$(BINDIR),$(TOOLS) $(COMMANDS))
	$(call remove,$(DATADIR)/bttools,$(COMMAND_PARTS))
	[ ! -d '$(DESTDIR)$(DATADIR)/bttools' ] || rmdir --ignore-fail-on-non-empty '$(DESTDIR)$(DATADIR)/bttools'
	$(call remove,$(MANDIR)/man1,$(MAN1) $(COMMANDS:=.1))
	$(call remove,$(MANDIR)/man7,$(MAN7))
	$(call remove,$(BASH_COMPLETION_DIR),$(TOOLS))
	$(call remove,$(ZSH_COMPLETION_DIR),_bttools)

deb:
	$(call need,install package)
	$(Q)+MAKE='$(submake)' scripts/package/build-deb $(VERSION) $(O)
