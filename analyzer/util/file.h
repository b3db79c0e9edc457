#ifndef ANALYZER_UTIL_FILE_H
#define ANALYZER_UTIL_FILE_H

/* Opens a file to read it, but never a pipe or a device. Returns the descriptor or -errno. */
int file_open_regular(const char *path);

#endif
