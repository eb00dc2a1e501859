package io.oriel.runtime.pmi;

/** A process that nothing launched: a job of one rank. */
final class NoLauncher implements Launcher {
    @Override
    public int rank() {
        return 0;
    }

    @Override
    public int size() {
        return 1;
    }

    @Override
    public byte[][] allGather(byte[] mine) {
        return new byte[][] {mine.clone()};
    }

    @Override
    public void abort(int status) {
        try {
            Exit.flushStandardStreams();
        } finally {
            Runtime.getRuntime().halt(Exit.status(status));
        }
    }

    @Override
    public void finish() {}
}
