/* Gives a program more function symbols than libnccl has. */
	.altmacro
	.macro function number
	.globl filler_function_with_a_name_as_long_as_a_mangled_one_\number
	.type filler_function_with_a_name_as_long_as_a_mangled_one_\number, %function
filler_function_with_a_name_as_long_as_a_mangled_one_\number:
	.skip 64
	.size filler_function_with_a_name_as_long_as_a_mangled_one_\number, 64
	.endm

	.text
	.set count, 0
	.rept 30000
	function %count
	.set count, count + 1
	.endr

	.section .note.GNU-stack, "", %progbits
