package io.oriel.runtime.bootstrap;

/** The bootstrap of a process that no launcher started, which is a job of one rank. */
final class SingletonBootstrap implements Bootstrap {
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
            Abort.flushStandardStreams();
        } finally {
            Runtime.getRuntime().halt(Abort.status(status));
        }
    }

    @Override
    public void finish() {}
}
