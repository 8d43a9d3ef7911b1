// Times MALLET's sampler and inferencer inside the JVM, leaving out its start and its file reading.
// It is in MALLET's package because the step from LabeledLDA to an inferencer needs its fields.
package cc.mallet.topics;

import cc.mallet.types.*;
import java.nio.file.*;
import java.util.*;

public class TimeLabeledLDA {
    static Alphabet words = new Alphabet(), labels = new Alphabet();

    static InstanceList read(String path) throws Exception {
        InstanceList documents = new InstanceList(words, labels);
        for (String line : Files.readAllLines(Path.of(path))) {
            String[] fields = line.split("\t", -1);
            FeatureVector target = new FeatureVector(sequence(fields[0], labels));
            documents.add(new Instance(sequence(fields[1], words), target, null, null));
        }
        return documents;
    }

    static FeatureSequence sequence(String field, Alphabet alphabet) {
        FeatureSequence sequence = new FeatureSequence(alphabet);
        for (String item : field.split(" ")) if (!item.isEmpty()) sequence.add(item);
        return sequence;
    }

    public static void main(String[] arguments) throws Exception {
        InstanceList train = read(arguments[0]), test = read(arguments[1]);
        long start = System.nanoTime();
        LabeledLDA lda = new LabeledLDA(0.1, 0.01);
        lda.setRandomSeed(1);
        lda.setTopicDisplay(0, 0);
        lda.setNumIterations(100);
        lda.addInstances(train);
        lda.estimate();
        double training = (System.nanoTime() - start) / 1e9;

        ParallelTopicModel model = new ParallelTopicModel(lda.topicAlphabet, 0.1 * lda.numTopics, 0.01);
        model.data = lda.data;
        model.alphabet = lda.alphabet;
        model.numTypes = lda.numTypes;
        model.betaSum = lda.betaSum;
        model.buildInitialTypeTopicCounts();
        TopicInferencer inferencer = model.getInferencer();
        inferencer.setRandomSeed(1);

        start = System.nanoTime();
        List<String> predicted = new ArrayList<>();
        int background = labels.lookupIndex("background", false);
        for (Instance document : test) {
            double[] proportions = inferencer.getSampledDistribution(document, 100, 10, 10);
            if (background >= 0) proportions[background] = 0;
            int top = 0;
            for (int k = 0; k < proportions.length; k++) if (proportions[k] > proportions[top]) top = k;
            predicted.add("\"" + labels.lookupObject(top) + "\"");
        }
        double inference = (System.nanoTime() - start) / 1e9;
        System.out.println("[" + training + ", " + inference + ", " + predicted + "]");
    }
}
