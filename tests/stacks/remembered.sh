# shellcheck shell=bash
# A captured stack equals a fresh unwind, and that of other unwinders: see property.c.

test_frames_of_every_shape() {
	plain stack_property frames
}

test_signal_frames() {
	plain stack_property signals
}

test_threads_with_reused_stacks() {
	plain stack_property threads
}

test_coroutines() {
	plain stack_property coroutines
}

test_missing_and_wrong_unwind_tables() {
	plain stack_property broken-tables
}

test_deeper_than_the_limit() {
	plain stack_property deep
}

test_frame_sizes_and_threads_take_no_memory() {
	plain stack_property bounded
}

test_library_replaced_in_place() {
	plain stack_property reloads >stdout
	# The emulator never gives an address out twice.
	[[ $EMULATOR ]] || assert_grep '^[1-9][0-9]+ loaded in the place' stdout
}
