package io.oriel.junit;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Inherited;
import java.lang.annotation.Repeatable;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * One way to start the ranks of an {@link MpiTest}. A test runs on each setup of its method; if that has none, on each
 * of its class, or else of the nearest class around that; and if there is none at all, on plain JVMs.
 *
 * {@snippet :
 * @Retention(RetentionPolicy.RUNTIME)
 * @Setup(name = "two hosts", hosts = 2)
 * @Setup(name = "small heap", jvmOptions = "-Xmx32m")
 * @interface OnEverySetup {}
 * }
 */
@Documented
@Inherited
@Repeatable(Setup.List.class)
@Retention(RetentionPolicy.RUNTIME)
@Target({ElementType.METHOD, ElementType.TYPE})
public @interface Setup {
    /** The name in test reports. */
    String name();

    /** Environment variables to add, each as {@code NAME=value}. {@code ORIEL_TRANSPORT} here overrides a test's transports. */
    String[] environment() default {};

    /** Options for each rank's JVM. */
    String[] jvmOptions() default {};

    /** Classes that each rank creates, with no arguments, and runs in its main thread before it joins the job. */
    Class<? extends Runnable>[] beforeJoin() default {};

    /**
     * The number of hosts, up to 250; rank {@code r} runs on host {@code r % hosts}. Several hosts are made of this
     * machine's namespaces, which takes root, {@code unshare}, {@code nsenter} and {@code ip}. They reach one another
     * through their {@code eth0}, and nothing else.
     */
    int hosts() default 1;

    /**
     * Saves time on a slow setup: of a test's counts of ranks it runs only the nearest to each of these, and the larger of
     * two that are as near. By default it runs all.
     */
    int[] onlyRanks() default {};

    /** Holds repeated setups; the compiler writes it. */
    @Documented
    @Inherited
    @Retention(RetentionPolicy.RUNTIME)
    @Target({ElementType.METHOD, ElementType.TYPE})
    @interface List {
        /** The setups. */
        Setup[] value();
    }
}
