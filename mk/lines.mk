# Source files are checked against the SHA-1 or SHA-256 in their PDB.
COMMAND_LIBRARIES += -lmd
