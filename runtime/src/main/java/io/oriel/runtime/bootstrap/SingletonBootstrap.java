package io.oriel.runtime.bootstrap;

/** The bootstrap of a process that no launcher started, which is a job of one rank. */
final class SingletonBootstrap extends Bootstrap {
    @Override
    byte[][] exchange(byte[] mine) {
        return new byte[][] {mine.clone()};
    }

    @Override
    void sendFinalize() {}

    @Override
    void sendAbort(int exitStatus) {}
}
