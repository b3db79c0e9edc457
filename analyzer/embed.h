/* Builds a file of analyzer/views/html/ into the tool. */
#ifndef ANALYZER_EMBED_H
#define ANALYZER_EMBED_H

/* Defines `name` as the NUL-terminated contents of `path`, which is relative to analyzer/. */
#define EMBED(name, path) \
	__asm__(".pushsection .rodata\n" #name ": .incbin \"" EMBED_DIR "/" path "\"\n" \
		".byte 0\n" \
		".popsection"); \
	extern const char name[] __attribute__((visibility("hidden")))

#endif
