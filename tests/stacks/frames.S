/* Frames that no C compiler here makes. shapes.h declares them; a step is 16 bytes. */
#define FUNCTION(name) .globl name; .type name, %function; name:

	.text
#if defined(__x86_64__)
#define NEXT add $16, %rdi; call *(%rdi)

FUNCTION(without_unwind_table)
	push %rbp
	mov $1, %rbp
	NEXT
	pop %rbp
	ret

/* Says that its frame is found by a register which holds no address. */
FUNCTION(with_wrong_unwind_table)
	.cfi_startproc
	push %rbp
	mov $4096, %rbp
	.cfi_def_cfa %rbp, 16
	NEXT
	pop %rbp
	ret
	.cfi_endproc

/* As Intel's compiler aligns a frame. */
FUNCTION(based_on_spare_register)
	.cfi_startproc
	push %rbx
	mov %rsp, %rbx
	.cfi_def_cfa %rbx, 16
	.cfi_offset %rbx, -16
	and $-64, %rsp
	call saves_spare_register
	mov %rbx, %rsp
	pop %rbx
	ret
	.cfi_endproc

saves_spare_register:
	.cfi_startproc
	push %rbx
	.cfi_def_cfa_offset 16
	.cfi_offset %rbx, -16
	xor %ebx, %ebx
	NEXT
	pop %rbx
	ret
	.cfi_endproc

FUNCTION(run_on_bare_stack)
	.cfi_startproc
	push %rbp
	mov %rsp, %rbp
	mov %rsi, %rsp
	call *(%rdi)
	leave
	ret
	.cfi_endproc

#elif defined(__aarch64__)
#define NEXT ldr x1, [x0, #16]!; blr x1

FUNCTION(without_unwind_table)
	stp x29, x30, [sp, #-16]!
	mov x29, #1
	NEXT
	ldp x29, x30, [sp], #16
	ret

FUNCTION(with_wrong_unwind_table)
	.cfi_startproc
	stp x29, x30, [sp, #-16]!
	mov x29, #4096
	.cfi_def_cfa x29, 16
	.cfi_offset x30, -8
	NEXT
	ldp x29, x30, [sp], #16
	ret
	.cfi_endproc

/* No compiler finds a frame by a third register here. */
FUNCTION(based_on_spare_register)
	ldr x1, [x0, #16]!
	br x1

FUNCTION(run_on_bare_stack)
	.cfi_startproc
	stp x29, x30, [sp, #-16]!
	.cfi_def_cfa_offset 16
	.cfi_offset x30, -8
	mov x29, sp
	mov sp, x1
	ldr x1, [x0]
	blr x1
	mov sp, x29
	ldp x29, x30, [sp], #16
	ret
	.cfi_endproc
#endif

	.section .note.GNU-stack, "", %progbits
