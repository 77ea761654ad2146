import ij.ImagePlus;
import ij.io.Opener;
import ij.io.RoiDecoder;
import ij.process.FloatPolygon;

/** Given TIFFs, each with a ROI, prints each point and ImageJ's own pixel value under it. */
public class ImageJReport {
    public static void main(String[] paths) throws Exception {
        for (int i = 0; i < paths.length; i += 2) {
            ImagePlus image = new Opener().openImage(paths[i]);
            FloatPolygon points = new RoiDecoder(paths[i + 1]).getRoi().getFloatPolygon();
            for (int n = 0; n < points.npoints; n++) {
                float x = points.xpoints[n], y = points.ypoints[n];
                float value = image.getProcessor().getPixelValue(Math.round(x), Math.round(y));
                System.out.println(x + " " + y + " " + value);
            }
        }
    }
}
