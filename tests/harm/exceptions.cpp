// Calls made while an exception unwinds the stack, and in the block that catches it.
#include <cstdio>
#include <cstring>
#include <dlfcn.h>
#include <memory>
#include <stdexcept>

#include "verbs.h"

namespace
{

[[gnu::noinline]] void throw_below(size_t depth)
{
	const std::unique_ptr<ibv_mr, decltype(&release)> region(acquire(depth), release);

	if (depth == 1)
		throw std::runtime_error("caught");
	throw_below(depth - 1);
}

void print_owner(const char *function)
{
	Dl_info owner;

	dladdr(dlsym(RTLD_DEFAULT, function), &owner);
	std::printf("%s is in %s\n", function, basename(owner.dli_fname));
}

} // namespace

int main()
{
	for (int round = 0; round < 2; round++) {
		try {
			throw_below(3);
		} catch (const std::exception &error) {
			acquire_and_release(4);
			std::puts(error.what());
		}
	}
	print_owner("_Unwind_RaiseException");
	print_owner("backtrace");
}
