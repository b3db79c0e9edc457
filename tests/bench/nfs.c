/* A preload that makes every file system look like NFS. The writes still go to the real one. */
#include <linux/magic.h>
#include <sys/syscall.h>
#include <sys/vfs.h>
#include <unistd.h>

int fstatfs(int fildes, struct statfs *buf)
{
	int result = (int)syscall(SYS_fstatfs, fildes, buf);

	buf->f_type = NFS_SUPER_MAGIC;
	return result;
}
