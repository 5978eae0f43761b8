# SPDX-License-Identifier: MIT
unit-programs: $(O)/unit/made_slices
