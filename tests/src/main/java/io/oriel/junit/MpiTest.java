package io.oriel.junit;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.junit.jupiter.api.TestTemplate;
import org.junit.jupiter.api.extension.ExtendWith;

/**
 * Runs a test method in every rank of a job of real JVMs, or of {@linkplain #threads threads}, once for each job size, transport and {@link Setup}.
 *
 * {@snippet :
 * @MpiTest(ranks = {2, 4}, transports = {"sm", "ofi"})
 * void ranksAreNumbered(Communicator world) {
 *     assertTrue(world.rank() < world.size());
 * }
 * }
 *
 * <p>Each rank creates a new instance of the class, and runs its {@code @BeforeEach} methods, the test, and its
 * {@code @AfterEach} methods. Any of them may take the world {@link io.oriel.runtime.Communicator} and the
 * {@link io.oriel.runtime.Job} as parameters, and must not close them. Package {@code mpi} is initialised too, so they
 * may also use {@link mpi.MPI#COMM_WORLD}. {@code @BeforeAll} and {@code @AfterAll} methods and other extensions run
 * only in JUnit's own JVM.
 *
 * <p>The test fails as soon as one rank fails, with that rank's exception and stack. A timeout shows every rank's
 * stack. A failed assumption skips the test. Tests with the same job size, transport and setup share their JVMs, and
 * therefore their static state, until one of them fails.
 *
 * <p>This annotation and {@code @Setup} can be put on an annotation of your own, which then stands for them.
 */
@Documented
@Retention(RetentionPolicy.RUNTIME)
@Target({ElementType.METHOD, ElementType.ANNOTATION_TYPE})
@TestTemplate
@ExtendWith(MpiExtension.class)
public @interface MpiTest {
    /** The job sizes to run with, as numbers of ranks. */
    int[] ranks() default 2;

    /**
     * The transports to run on, by their names in {@code ORIEL_TRANSPORT}. The default is the comma-separated list in
     * JUnit's configuration parameter {@code oriel.transports}. Without that parameter, the environment decides.
     */
    String[] transports() default {};

    /**
     * Whether the test is a whole program that starts and ends MPI itself, either with {@code MPI.Init} and
     * {@code MPI.Finalize} or by joining and closing a {@link io.oriel.runtime.Job}. Such a test gets new JVMs, and
     * takes no parameters.
     */
    boolean standalone() default false;

    /**
     * Whether the ranks are threads of JUnit's own JVM, as in {@link io.oriel.runtime.Job#run}. Such a test starts within milliseconds, and a debugger stops
     * at its breakpoints. Its ranks share their static state, and cannot use package {@code mpi}. Its setups can give only Oriel's and the fabrics' variables.
     */
    boolean threads() default false;

    /**
     * Whether the checker watches the test, as with {@code oriel run --check}. A data race, a mismatched collective or a deadlock then fails the test.
     * Ranks that are threads have their loads and stores checked only if JUnit's JVM has the checker's Java agent.
     */
    boolean check() default false;

    /** The time that each run may take, not counting the start of its JVMs. */
    int timeoutSeconds() default 60;
}
