# Writes the stack of each registration to gdb.json, without the frames that a tail call has removed.
set breakpoint pending on
set backtrace past-main on
set startup-with-shell off
handle SIGUSR1 nostop
python
import json

class Registration(gdb.Breakpoint):
    def stop(self):
        frames, frame = [], gdb.newest_frame().older()
        while frame:
            place = frame.find_sal()
            # qemu keeps its signal trampoline in no file.
            program = frame.type() != gdb.SIGTRAMP_FRAME and gdb.current_progspace().filename
            if frame.type() != gdb.TAILCALL_FRAME:
                frames.append({
                    "module": gdb.solib_name(frame.pc()) or program or None,
                    "function": frame.name(),
                    "file": place.symtab.filename if place.symtab else None,
                    "line": place.line or None,
                })
            frame = frame.older()
        with open("gdb.json", "a") as output:
            print(json.dumps(frames), file=output)

Registration("ibv_reg_mr", qualified=True)
end
