package io.oriel.launcher;

/**
 * How a job ended.
 *
 * @param status the exit status for the job as a whole
 * @param reason what to tell the user; empty if there is nothing to tell
 */
public record JobExit(int status, String reason) {
    /** Every rank exited with status 0, and left none waiting. */
    public static final JobExit SUCCESS = new JobExit(0, "");

    /** The JDK, like a shell, reports death by a signal as this plus the signal's number. */
    private static final int SIGNALLED = 128;

    private static final String[] SIGNALS = {
        "HUP", "INT", "QUIT", "ILL", "TRAP", "ABRT", "BUS", "FPE", "KILL", "USR1", "SEGV", "USR2", "PIPE", "ALRM",
        "TERM"
    };

    static JobExit ofExit(int rank, int status) {
        int signal = status - SIGNALLED;
        String cause = signal >= 1 && signal <= SIGNALS.length ? " (killed by SIG" + SIGNALS[signal - 1] + ")" : "";
        return new JobExit(status, "rank " + rank + " exited with status " + status + cause);
    }
}
