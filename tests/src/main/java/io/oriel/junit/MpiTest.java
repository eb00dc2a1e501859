package io.oriel.junit;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.junit.jupiter.api.TestTemplate;
import org.junit.jupiter.api.extension.ExtendWith;

/**
 * Runs a test method in every rank of a job of real JVMs, once for each count of ranks, transport and {@link Setup}.
 *
 * {@snippet :
 * @MpiTest(ranks = {2, 4}, transports = {"sm", "ofi"})
 * void ranksAreNumbered(Communicator world) {
 *     assertTrue(world.rank() < world.size());
 * }
 * }
 *
 * <p>Each rank makes a new instance of the class, and runs its {@code @BeforeEach} methods, the test, and its
 * {@code @AfterEach} methods. Any of them may take the world {@link io.oriel.runtime.Communicator} and the
 * {@link io.oriel.runtime.Job}, which they must not close. Package {@code mpi} is initialized too, so they may as well
 * use {@link mpi.MPI#COMM_WORLD}. {@code @BeforeAll}, {@code @AfterAll} and other extensions run in JUnit's own JVM only.
 *
 * <p>The test fails as soon as one rank does, with that rank's exception and stack. A time-out shows every rank's
 * stack. A failed assumption skips the test. Tests with the same count, transport and setup share their JVMs, and so
 * their static state, until one of them fails.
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

    /**
     * The transports to run on, by their names in {@code ORIEL_TRANSPORT}. By default they are those in JUnit's
     * configuration parameter {@code oriel.transports}, between commas; without that, the environment decides.
     */
    String[] transports() default {};

    /**
     * Whether the test is a whole program, which starts and ends MPI itself: by {@code MPI.Init} and {@code MPI.Finalize},
     * or by joining and closing a {@link io.oriel.runtime.Job}. It gets new JVMs, and takes no parameters.
     */
    boolean standalone() default false;

    /** The time that each run may take, not counting the start of its JVMs. */
    int timeoutSeconds() default 60;
}
