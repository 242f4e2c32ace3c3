# Sends the agent's allocations through src/os/linux/large_blocks.c. A sanitizer must see them all.
ifeq ($(SANITIZE),)
AGENT_LIBRARIES += -Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=strdup,--wrap=free
endif
