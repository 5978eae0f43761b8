#!/usr/bin/env bats
# `make test-pythons` runs this with a PYTHON whose frames cannot be read, and says WHAT it is.

load ../helpers
load ../python_frames

@test "such a Python gets one note, and native frames" {
	has_only_native_frames "$WHAT"
}
