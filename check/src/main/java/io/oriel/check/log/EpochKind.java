package io.oriel.check.log;

/** The kinds of access epoch, which a report's advice depends on. */
public enum EpochKind {
    FENCE,
    PSCW,
    PASSIVE
}
