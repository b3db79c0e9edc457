/* Built twice with different FRAME_SIZE: the same return address, in frames of two sizes. */
#include "shapes.h"

shape in_plugin;

void in_plugin(const struct step *step)
{
	volatile char memory[FRAME_SIZE];

	/* Leave the frame as it is, with the return addresses of earlier calls in it. */
	KEEP(memory);
	NEXT(step);
}
