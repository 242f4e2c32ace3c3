# The timeline's scenarios again as a Debug build, whose state machines are classes, not structs.
programs: build/programs/timeline_debug.dll
build/programs/timeline_debug.dll: $(wildcard tests/programs/timeline/*.cs) scripts/compile-csharp.sh
	@echo "CSC $@"
	@scripts/compile-csharp.sh $@ $(filter %.cs,$^) -optimize-
