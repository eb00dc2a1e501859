package io.oriel.runtime.bootstrap;

/** The bootstrap of a process that no launcher started, which is a job of one rank. */
final class SingletonBootstrap extends Bootstrap {
    @Override
    void putAndFence(String key, byte[] value) {}

    @Override
    byte[] get(int peer, String key) {
        throw new IllegalArgumentException("a job of one rank has no rank " + peer);
    }

    @Override
    void sendFinalize() {}

    @Override
    void sendAbort(int exitStatus) {}
}
