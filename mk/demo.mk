# make demo: installs what is missing, builds, and profiles examples/shop.cs.

.PHONY: demo run-demo
demo: setup
	@$(MAKE) --no-print-directory -j$(JOBS) run-demo

run-demo: all build/programs/shop.dll
	$(BUILD)/clrlens run -o build/demo.clrlens -- dotnet build/programs/shop.dll
