package io.oriel.junit;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.junit.jupiter.api.TestTemplate;
import org.junit.jupiter.api.extension.ExtendWith;

/**
 * Runs a test method in every rank of a job of real JVMs, once for each count of ranks and each {@link Setup}.
 *
 * {@snippet :
 * @MpiTest(ranks = {1, 2, 8})
 * void ranksAreNumbered(Communicator world) {
 *     assertTrue(world.rank() < world.size());
 * }
 * }
 *
 * <p>Each rank makes a new instance of the class, and runs its {@code @BeforeEach} methods, the test, and its
 * {@code @AfterEach} methods. Any of them may take the world {@link io.oriel.runtime.Communicator} and the
 * {@link io.oriel.runtime.Job}, which they must not close. {@code @BeforeAll}, {@code @AfterAll} and other extensions
 * run in JUnit's own JVM only.
 *
 * <p>The test fails as soon as one rank does, with that rank's exception and stack. A time-out shows every rank's
 * stack. A failed assumption skips the test. Tests with the same count and setup share their JVMs, and so their static
 * state, until one of them fails.
 *
 * <p>This annotation and {@code @Setup} can be put on an annotation of your own, which then stands for them.
 */
@Documented
@Retention(RetentionPolicy.RUNTIME)
@Target({ElementType.METHOD, ElementType.ANNOTATION_TYPE})
@TestTemplate
@ExtendWith(MpiExtension.class)
public @interface MpiTest {
    /** The counts of ranks to run with. */
    int[] ranks() default 2;

    /** The time that each run may take, not counting the start of its JVMs. */
    int timeoutSeconds() default 60;
}
