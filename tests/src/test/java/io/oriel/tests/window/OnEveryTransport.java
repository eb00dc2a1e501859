package io.oriel.tests.window;

import static io.oriel.tests.window.OnEveryTransport.QUICK_JIT;

import io.oriel.junit.Setup;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/** The setups on which the window suites run. The suites rely only on what MPI promises, so any transport belongs here. On two hosts, the ranks fetch addresses and keys on first use, as those of a large job do. */
@Retention(RetentionPolicy.RUNTIME)
@Target({ElementType.TYPE, ElementType.METHOD})
@Setup(
        name = "sm",
        onlyRanks = {1, 2, 3})
@Setup(name = "sm-no-copy", beforeJoin = NoCrossMemoryCopy.class, jvmOptions = QUICK_JIT, onlyRanks = 2)
@Setup(name = "ofi", environment = "ORIEL_TRANSPORT=ofi", jvmOptions = QUICK_JIT, onlyRanks = 2)
@Setup(
        name = "ucx",
        environment = {"ORIEL_TRANSPORT=ucx", "UCX_TLS=tcp,self"},
        jvmOptions = QUICK_JIT,
        onlyRanks = 2)
@Setup(name = "like-a-device", environment = "ORIEL_TRANSPORT=ofi-like-hardware", jvmOptions = QUICK_JIT, onlyRanks = 2)
@Setup(
        name = "two-hosts",
        hosts = 2,
        environment = {"ORIEL_TRANSPORT=auto", "ORIEL_PREFETCH_RANKS=0"},
        jvmOptions = QUICK_JIT,
        onlyRanks = 3)
public @interface OnEveryTransport {
    /**
     * Turns the optimising compiler off. On a small machine the compiler takes the cores that the ranks need, and so
     * multiplies the time of each round trip. The setup {@code sm} keeps the compiler, because its races need the
     * speed. {@code bin/soak} keeps it too.
     */
    String QUICK_JIT = "-XX:TieredStopAtLevel=1";
}
