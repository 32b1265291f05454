// Prints the shortest of J48's fits of an ARFF file, in seconds, and the tree's number of leaves.
import java.io.FileReader;
import weka.classifiers.trees.J48;
import weka.core.Instances;

public class TimeJ48 {
    public static void main(String[] arguments) throws Exception {
        Instances table = new Instances(new FileReader(arguments[0]));
        table.setClassIndex(table.numAttributes() - 1);
        J48 tree = new J48();
        long shortest = Long.MAX_VALUE;
        for (int run = 0; run < 8; run++) { // the first few warm the JVM
            long start = System.nanoTime();
            tree.buildClassifier(table);
            shortest = Math.min(shortest, System.nanoTime() - start);
        }
        System.out.println(shortest / 1e9 + " " + tree.measureNumLeaves());
    }
}
