import { Skipped } from './download.ts';

// Models scale anything larger down, or refuse it.
const LONGEST_SIDE = 1568;
const MAX_MEGAPIXELS = 50;
// Not SVG, which is a program for a renderer.
const FORMATS = ['jpeg', 'png', 'gif', 'webp', 'tiff', 'heif'];

/** An upright JPEG of the first frame, which every model that takes images accepts. */
export async function fitForModels(bytes: Buffer): Promise<Buffer> {
  // Loading it takes longer than a whole answer without images.
  const { default: sharp } = await import('sharp');
  const limitInputPixels = MAX_MEGAPIXELS * 1_000_000;
  const corrupt = (): never => {
    throw new Skipped('the image is corrupt, or in a format that cannot be read');
  };
  if (bytes.length === 0) corrupt();
  const { format, width, height } = await sharp(bytes, { limitInputPixels: false }).metadata().catch(corrupt);
  if (!FORMATS.includes(format)) corrupt();
  if (width * height > limitInputPixels) throw new Skipped(`the image has more than ${MAX_MEGAPIXELS} megapixels`);
  return sharp(bytes, { limitInputPixels, autoOrient: true, failOn: 'error' })
    .resize(LONGEST_SIDE, LONGEST_SIDE, { fit: 'inside', withoutEnlargement: true })
    .flatten({ background: 'white' })
    .jpeg({ quality: 85 })
    .timeout({ seconds: 20 })
    .toBuffer()
    .catch(corrupt);
}
