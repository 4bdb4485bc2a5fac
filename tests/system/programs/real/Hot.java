/** Compiled loops on several threads, garbage, and the checks that a JVM makes by faulting. */
public class Hot {
    static final long[] sums = new long[4];

    static void work(int slot) {
        for (int i = 0; i < 3_000_000; i++)
            sums[slot] += new long[] {2L * i}[0];
    }

    static int length(int[] array) {
        return array.length;
    }

    static int recurse(int depth) {
        return recurse(depth + 1) + 1;
    }

    public static void main(String[] arguments) throws InterruptedException {
        Thread[] threads = new Thread[sums.length];
        for (int i = 0; i < threads.length; i++) {
            int slot = i;
            (threads[i] = new Thread(() -> work(slot))).start();
        }
        System.gc();
        for (Thread thread : threads)
            thread.join();
        System.out.println(sums[0] + sums[1] + sums[2] + sums[3]);

        int nulls = 0;
        for (int i = 0; i < 200_000; i++) {
            try {
                length(i % 100 == 0 ? null : new int[1]);
            } catch (NullPointerException expected) {
                nulls++;
            }
        }
        System.out.println(nulls + " null");
        try {
            recurse(0);
        } catch (StackOverflowError expected) {
            System.out.println("overflow");
        }
    }
}
