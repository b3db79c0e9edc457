/*
 * Code that must leave the caller's return address and arguments as they are.
 *
 * glibc resolves RTLD_NEXT and RTLD_DEFAULT from the return address, so dlsym and dlvsym ask
 * mrt_lookup what to do and then jump to the real function.
 *
 * Thunk N notes the address of slot N in the thread's mrt_thunk_taken and jumps to the slot's
 * wrapper. That is how one wrapper stands for several real functions.
 */
#include "thunks.h"

.macro function name
	.globl \name
	.type \name, %function
	.balign 16
\name:
	.cfi_startproc
.endm

.macro end name
	.cfi_endproc
	.size \name, . - \name
.endm

	.text

#if defined(__x86_64__)

function dlsym
	endbr64
	xor %edx, %edx
	jmp .Llookup
end dlsym

function dlvsym
	endbr64
.Llookup:
	mov (%rsp), %rcx
	.irp register, rdi, rsi, rdx
	push %\register
	.cfi_adjust_cfa_offset 8
	.endr
	call mrt_lookup
	mov %rax, %r11
	mov %rdx, %rax
	.irp register, rdx, rsi, rdi
	pop %\register
	.cfi_adjust_cfa_offset -8
	.endr
	test %r11, %r11
	jz 1f
	jmp *%r11
1:	ret
end dlvsym

	.hidden mrt_thunk_code
function mrt_thunk_code
	.set offset, 0
	.rept MRT_THUNK_COUNT
	.balign MRT_THUNK_CODE_SIZE
	endbr64
	mov $offset, %r11d
	jmp .Ltake
	.set offset, offset + MRT_THUNK_SLOT_SIZE
	.endr
.Ltake:
	lea mrt_thunk_slots(%rip), %r10
	add %r10, %r11
	mov mrt_thunk_taken@gottpoff(%rip), %r10
	mov %r11, %fs:(%r10)
	jmp *(%r11)
end mrt_thunk_code

#elif defined(__aarch64__)

#define BTI_C hint 34

function dlsym
	BTI_C
	mov x2, xzr
	b .Llookup
end dlsym

function dlvsym
	BTI_C
.Llookup:
	stp x29, x30, [sp, -48]!
	.cfi_def_cfa_offset 48
	.cfi_offset x29, -48
	.cfi_offset x30, -40
	mov x29, sp
	stp x0, x1, [sp, 16]
	str x2, [sp, 32]
	mov x3, x30
	bl mrt_lookup
	mov x16, x0
	mov x9, x1
	ldp x0, x1, [sp, 16]
	ldr x2, [sp, 32]
	ldp x29, x30, [sp], 48
	.cfi_restore x29
	.cfi_restore x30
	.cfi_def_cfa_offset 0
	cbz x16, 1f
	br x16
1:	mov x0, x9
	ret
end dlvsym

	.hidden mrt_thunk_code
function mrt_thunk_code
	.set offset, 0
	.rept MRT_THUNK_COUNT
	.balign MRT_THUNK_CODE_SIZE
	BTI_C
	mov x17, offset
	b .Ltake
	.set offset, offset + MRT_THUNK_SLOT_SIZE
	.endr
.Ltake:
	adrp x16, mrt_thunk_slots
	add x16, x16, :lo12:mrt_thunk_slots
	add x17, x17, x16
	adrp x16, :gottprel:mrt_thunk_taken
	ldr x16, [x16, :gottprel_lo12:mrt_thunk_taken]
	mrs x9, tpidr_el0
	str x17, [x9, x16]
	ldr x16, [x17]
	br x16
end mrt_thunk_code

#else
#error "mrtrace supports x86-64 and aarch64"
#endif

	.section .note.GNU-stack, "", %progbits
