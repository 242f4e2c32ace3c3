// The console belongs to whoever started us, and to the program that we start.
#pragma once

// Has it show UTF-8 and colours, until console_restore or our end.
void console_prepare(void);
void console_restore(void);
