# Source files are checked against the SHA-1 or SHA-256 in their PDB.
COMMAND_LIBRARIES += -lmd

# tests/unit/il_test.c damages this program and its PDB.
unit-tests: $(if $(filter $(or $(ONLY),%),il),build/programs/lines_counted.dll)
