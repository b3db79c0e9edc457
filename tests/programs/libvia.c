/* Puts a frame of this library on the stack. Tests copy it under the name of the one they mimic. */
void via(void *(*function)(void *), void *argument)
{
	function(argument);
	__asm__ volatile(""); /* no tail call */
}
