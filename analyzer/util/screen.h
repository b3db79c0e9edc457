/* The whole terminal, for a view that redraws itself. Standard output must be a terminal. */
#ifndef ANALYZER_UTIL_SCREEN_H
#define ANALYZER_UTIL_SCREEN_H

#include <stdint.h>

enum screen_event { SCREEN_TIME_UP, SCREEN_RESIZED, SCREEN_QUIT };

/* Switches to the alternate screen. Until screen_leave, signals to quit reach screen_wait. */
void screen_enter(void);
void screen_leave(void);

/* Clears the screen and returns how many lines can be printed without scrolling it. */
unsigned int screen_clear(void);

/* Shows what was printed, and waits until that monotonic time at most. The key q quits. */
enum screen_event screen_wait(int64_t until_us);

#endif
