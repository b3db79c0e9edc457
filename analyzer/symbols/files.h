/* Where the ELF files of a module are. */
#ifndef ANALYZER_SYMBOLS_FILES_H
#define ANALYZER_SYMBOLS_FILES_H

#include <libelf.h>

#include "model/stack.h"

/* Both return NULL if no file is provably that of the module, and hold no descriptor. */
Elf *files_open_module(const struct job_module *module, const char *sysroot);
/* `own` is the module's own file, or NULL. */
Elf *files_open_debug(const struct job_module *module, const char *sysroot, Elf *own);

#endif
