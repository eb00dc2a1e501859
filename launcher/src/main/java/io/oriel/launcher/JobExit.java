package io.oriel.launcher;

/**
 * Says how a job ended.
 *
 * @param status the exit status for the job as a whole
 * @param reason the message for the user, which is empty if there is nothing to report
 */
public record JobExit(int status, String reason) {
    /** Every rank exited with status 0, and no rank was left waiting for another. */
    public static final JobExit SUCCESS = new JobExit(0, "");

    /** The JDK, like a shell, reports death by a signal as this number plus the signal's number. */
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
