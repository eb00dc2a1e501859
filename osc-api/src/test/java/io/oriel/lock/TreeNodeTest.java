package io.oriel.lock;

import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.oriel.lock.TreeNode.RequestKind;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Runs the tree protocol on seeded schedules, in which messages between different pairs of ranks overtake each other. */
class TreeNodeTest {
    private record Sent(int from, int to, TreeNode.MessageKind message, int number) {}

    /** One thread of a rank, which holds the lock, waits for it, or does neither. */
    private static final class User {
        final TreeNode node;
        RequestKind kind;
        long turn;
        boolean holds;

        User(TreeNode node) {
            this.node = node;
        }
    }

    private final List<Sent> inFlight = new ArrayList<>();
    private final List<User> users = new ArrayList<>();
    private TreeNode[] nodes;

    @ParameterizedTest
    @ValueSource(ints = {1, 2, 10, 90})
    void theModesExcludeEachOtherAndEveryRequestIsServed(int size) {
        for (int seed = 0; seed < 30; seed++) {
            SplittableRandom random = new SplittableRandom(seed);
            build(size, random);
            for (int step = 0; step < 3000; step++) {
                step(random, true);
                assertFalse(isHeld(true) && isHeld(false), "both modes are held, with seed " + seed);
                assertFalse(
                        isLockAllWaitingForNobody(),
                        "a lockAll waits though no exclusive lock is wanted, with seed " + seed);
            }
            for (int step = 0; users.stream().anyMatch(user -> user.kind != null); step++) {
                assertTrue(step < 100_000, "a request is never served, with seed " + seed);
                step(random, false);
            }
        }
    }

    private void build(int size, SplittableRandom random) {
        inFlight.clear();
        users.clear();
        nodes = new TreeNode[size];
        Arrays.setAll(
                nodes,
                rank -> new TreeNode(rank, (to, message, number) -> inFlight.add(new Sent(rank, to, message, number))));
        for (int i = random.nextInt(2, 9); i > 0; i--) {
            users.add(new User(nodes[random.nextInt(size)]));
        }
    }

    private void step(SplittableRandom random, boolean asks) {
        if (!inFlight.isEmpty() && random.nextBoolean()) {
            Sent any = inFlight.get(random.nextInt(inFlight.size()));
            Sent first = inFlight.stream()
                    .filter(sent -> sent.from == any.from && sent.to == any.to)
                    .findFirst()
                    .orElseThrow();
            inFlight.remove(first);
            nodes[first.to].receive(first.from, first.message, first.number);
        } else {
            act(users.get(random.nextInt(users.size())), random, asks);
        }
        users.forEach(user -> user.holds |= user.kind != null && user.node.isGranted(user.kind, user.turn));
    }

    private static void act(User user, SplittableRandom random, boolean asks) {
        if (user.holds) {
            user.holds = false;
            user.kind = null;
            if (user.node.release()) {
                user.node.advance();
            }
        } else if (user.kind == null && asks) {
            user.kind = random.nextInt(3) == 0 ? RequestKind.ALL : RequestKind.EXCLUSIVE;
            user.holds = user.node.tryUse(user.kind)
                    || (user.kind == RequestKind.EXCLUSIVE && random.nextInt(8) == 0 && user.node.tryJoinExclusive());
            user.turn = user.holds ? 0 : user.node.enqueue(user.kind);
        } else if (user.kind == RequestKind.EXCLUSIVE
                && random.nextInt(4) == 0
                && user.node.withdraw(user.kind, user.turn)) {
            user.kind = RequestKind.OVERTAKE;
            user.turn = user.node.enqueue(user.kind);
        }
    }

    /** The holders of a lockAll may be waiting for that rank in another call, so such a wait is a deadlock. */
    private boolean isLockAllWaitingForNobody() {
        return inFlight.isEmpty()
                && users.stream().allMatch(user -> user.kind == null || user.kind == RequestKind.ALL)
                && users.stream().anyMatch(user -> user.kind != null && !user.holds);
    }

    private boolean isHeld(boolean forAll) {
        return users.stream().anyMatch(user -> user.holds && (user.kind == RequestKind.ALL) == forAll);
    }
}
