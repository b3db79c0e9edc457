/* Preloaded after the shim, it makes nvidia-peermem look loaded to whoever asks with access(). */
#include <fcntl.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

int faccessat(int directory, const char *path, int mode, int flags)
{
	static const char module[] = "/sys/module/nvidia_peermem";

	if (!strncmp(path, module, strlen(module)))
		return 0;
	return (int)syscall(SYS_faccessat, directory, path, mode);
}

int access(const char *path, int mode)
{
	return faccessat(AT_FDCWD, path, mode, 0);
}
