package io.oriel.junit;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Inherited;
import java.lang.annotation.Repeatable;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * One way to start the ranks of an {@link MpiTest}. A test runs on each setup of its method. If the method has none,
 * the test runs on each setup of its class, or else of the nearest enclosing class that has any. Without any setup, it
 * runs on plain JVMs.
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
    /** The name of the setup in test reports. */
    String name();

    /**
     * Environment variables to add, each as {@code NAME=value}. A value for {@code ORIEL_TRANSPORT} overrides a test's
     * transports.
     */
    String[] environment() default {};

    /** Options for each rank's JVM. */
    String[] jvmOptions() default {};

    /** Classes that each rank instantiates without arguments, and runs in its main thread before it joins the job. */
    Class<? extends Runnable>[] beforeJoin() default {};

    /**
     * The number of hosts, which is at most 250. Rank {@code r} runs on host {@code r % hosts}. Several hosts are made
     * of this machine's namespaces, which needs {@code unshare}, {@code nsenter} and {@code ip}, and either root or
     * unprivileged user namespaces. The hosts reach each other through their {@code eth0}, and reach nothing else.
     */
    int hosts() default 1;

    /**
     * Limits the job sizes of a slow setup. A test may declare several job sizes. For each number given here, only the
     * closest of those sizes runs, or the larger of two that are equally close. By default all sizes run.
     */
    int[] onlyRanks() default {};

    /** Holds repeated setups. The compiler creates this annotation. */
    @Documented
    @Inherited
    @Retention(RetentionPolicy.RUNTIME)
    @Target({ElementType.METHOD, ElementType.TYPE})
    @interface List {
        /** The setups. */
        Setup[] value();
    }
}
