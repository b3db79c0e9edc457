/* As libvia.so, but through the function in which UCX grows a buffer pool. */
__attribute__((noinline)) void ucs_mpool_grow(void *(*function)(void *), void *argument)
{
	function(argument);
	__asm__ volatile(""); /* no tail call */
}

void via(void *(*function)(void *), void *argument)
{
	ucs_mpool_grow(function, argument);
}
