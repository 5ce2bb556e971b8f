"""Read and write YOLO, COCO, VOC and LabelMe."""
