package io.oriel.check.log;

/** What the analysis sends to a rank. Each is followed by a number and a text. */
public enum AnalysisReply {
    /** The rank must send all its log, and confirm the number. */
    CATCH_UP,
    /** The text has the findings that the rank has asked for. */
    FINDINGS,
    /** All logs have ended, and the text has the findings. */
    FINAL
}
