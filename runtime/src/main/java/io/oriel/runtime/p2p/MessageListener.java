package io.oriel.runtime.p2p;

import io.oriel.datatype.layout.TypedBuffer;

/** Hears of the application's messages, in the calling thread and outside the progress lock. A job has one only while it is being checked. */
public interface MessageListener {
    /** A call is about to read a buffer. */
    void reading(TypedBuffer buffer);

    /** A send is about to start. This method returns a stamp other than 0, which travels with the message. */
    long sending();

    /** The application has learnt that a rank has matched a synchronous send. */
    void sendMatched(int worldRank);

    /** A receive is about to be posted. */
    void receiving();

    /** The application has learnt that a receive has filled some bytes. */
    void received(long stamp, TypedBuffer filled);

    /** A probe is about to wait. */
    void probing(int tag);

    void probed(long stamp);
}
