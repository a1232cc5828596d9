"""An orthomosaic to polygons with SAHI or supervision. Runs in their own environment, without filmmap:

    python peers.py sahi|supervision|supervision-unmerged MODEL.onnx MOSAIC.tif OUT.gpkg

Each gets filmmap's tile size, overlap, thresholds and cores. Pieces travel as boxes with an outline, never as masks.
"""

import json
import os
import sys

import cv2
import numpy as np
import onnxruntime
import pyogrio
import rasterio
import shapely

TILE, OVERLAP, CORES = 1024, 64, len(os.sched_getaffinity(0))


class Network:
    def __init__(self, path, threads):
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        self.session = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
        side = self.session.get_inputs()[0].shape[-1]
        self.tile, self.multiple = (side, side) if isinstance(side, int) else (TILE, 32)
        self.least_score = json.loads(self.session.get_modelmeta().custom_metadata_map.get("piece_thresh", "0"))

    def pieces(self, tile):
        """Each piece's box, score, pixel count and outline."""
        height, width = tile.shape[:2]
        padded = cv2.copyMakeBorder(tile, 0, -height % self.multiple, 0, -width % self.multiple, cv2.BORDER_REFLECT)
        batch = np.multiply(padded.transpose(2, 0, 1), 1 / 255, dtype=np.float32, order="C")[None]
        scores = self.session.run(None, {self.session.get_inputs()[0].name: batch})[0][0, 0, :height, :width]
        mask = (scores > 0.5).view(np.uint8)
        for outline in cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
            x, y, across, down = cv2.boundingRect(outline)
            inside = cv2.drawContours(np.zeros((down, across), np.uint8), [outline], 0, 1, -1, offset=(-x, -y))
            values = scores[y : y + down, x : x + across][(inside & mask[y : y + down, x : x + across]) > 0]
            if len(values) >= 4 and len(outline) >= 3 and values.mean() >= self.least_score:
                yield (x, y, x + across, y + down), float(values.mean()), len(values), outline[:, 0]


def with_sahi(model, raster):
    from sahi.models.base import DetectionModel
    from sahi.predict import get_sliced_prediction
    from sahi.prediction import ObjectPrediction

    network = Network(model, CORES)

    class Wrapped(DetectionModel):
        def load_model(self):
            self.model = network

        def perform_inference(self, image):
            self._original_predictions = list(self.model.pieces(image))

        def _create_object_prediction_list_from_original_predictions(self, shift_amount_list, full_shape_list):
            where = {"shift_amount": shift_amount_list[0], "full_shape": full_shape_list[0]}
            self._object_prediction_list_per_image = [
                [
                    ObjectPrediction(None, 0, "film", [outline.ravel().tolist()], score, **where)
                    for _, score, _, outline in self._original_predictions
                ]
            ]

    tile, overlap = network.tile, OVERLAP / network.tile
    pixels = cv2.merge(list(raster.read()))
    found = get_sliced_prediction(
        pixels, Wrapped(device="cpu"), tile, tile, overlap, overlap, perform_standard_pred=False, verbose=0
    )
    outlines = [
        shapely.MultiPolygon([shapely.Polygon(np.reshape(ring, (-1, 2))) for ring in piece.mask.segmentation])
        for piece in found.object_prediction_list
    ]
    # Its outlines run through pixel centres; Pick's theorem gives back the half pixel around them.
    return np.array(outlines), shapely.area(outlines) + shapely.length(outlines) / 2 + 1


def with_supervision(model, raster, merged):
    import supervision as sv

    network = Network(model, 1)

    def detect(tile):
        if not (pieces := list(network.pieces(tile))):
            return sv.Detections.empty()
        boxes, scores, pixels, outlines = zip(*pieces, strict=True)
        rings = np.array([shapely.Polygon(outline - box[:2]) for box, outline in zip(boxes, outlines, strict=True)])
        data = {"pixels": np.array(pixels), "outline": rings}
        return sv.Detections(np.array(boxes, float), None, np.array(scores), np.zeros(len(boxes), int), data=data)

    rule = sv.OverlapFilter.NON_MAX_SUPPRESSION if merged else sv.OverlapFilter.KEEP_ALL
    found = sv.InferenceSlicer(detect, network.tile, OVERLAP * merged, rule, 0.5, sv.OverlapMetric.IOS, CORES)(raster)
    points, piece = shapely.get_coordinates(found["outline"], return_index=True)
    return shapely.set_coordinates(found["outline"], points + found.xyxy[piece, :2]), found["pixels"]


def main(peer, model, mosaic, output):
    with rasterio.Env(GDAL_CACHEMAX=128), rasterio.open(mosaic) as raster:
        found = with_sahi(model, raster) if peer == "sahi" else with_supervision(model, raster, peer == "supervision")
        (outlines, pixels), (a, _, c, _, e, f) = found, raster.transform[:6]
        placed = shapely.to_wkb(shapely.transform(outlines, lambda points: points * [a, e] + [c, f]))
        area_m2 = pixels * abs(a * e)
        pyogrio.raw.write(output, placed, [area_m2], ["area_m2"], geometry_type="Unknown", crs=raster.crs.to_wkt())
    print(json.dumps({"film_m2": float(area_m2.sum()), "pieces": len(placed)}))


if __name__ == "__main__":
    main(*sys.argv[1:])
