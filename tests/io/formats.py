"""Small annotation files in each format, for images of 100 x 50."""

from fasthough.io.annotations import load_dataset

CAT = ("cat", 10, 5, 40, 25)
HEADER = "filename,label,xmin,ymin,xmax,ymax\n"


def coco(image="a.jpg", boxes=(CAT,), size=(100, 50), **marks):
    ids = {name: 5 * index for index, name in enumerate(sorted({box[0] for box in boxes}))}
    return {
        "images": [{"id": 0, "file_name": image, "width": size[0], "height": size[1]}],
        "categories": [{"id": key, "name": name} for name, key in ids.items()],
        "annotations": [
            {"image_id": 0, "category_id": ids[name], "bbox": [x1, y1, x2 - x1, y2 - y1], **marks}
            for name, x1, y1, x2, y2 in boxes
        ],
    }


def voc(image="a.jpg", boxes=(CAT,), inside=""):
    objects = "".join(
        f"<object><name>{name}</name>{inside}<bndbox><xmin>{x1 + (x1 < x2)}</xmin>"
        f"<ymin>{y1 + (y1 < y2)}</ymin><xmax>{x2 + (x2 < x1)}</xmax><ymax>{y2 + (y2 < y1)}</ymax>"
        "</bndbox></object>"
        for name, x1, y1, x2, y2 in boxes
    )
    return f"<annotation><filename>{image}</filename>{objects}</annotation>"


def labelme(image="a.jpg", boxes=(CAT,), **marks):
    shapes = [
        {"label": name, "shape_type": "rectangle", "points": [[x1, y1], [x2, y2]], **marks}
        for name, x1, y1, x2, y2 in boxes
    ]
    return {"imagePath": image, "shapes": shapes}


def imglab(image="a.jpg", boxes=(CAT,), attributes=""):
    rows = "".join(
        f"<box left='{x1}' top='{y1}' width='{x2 - x1}' height='{y2 - y1}' {attributes}>"
        f"<label>{name}</label></box>"
        for name, x1, y1, x2, y2 in boxes
    )
    return (
        "<?xml version='1.0' encoding='ISO-8859-1'?>"
        f"<dataset><images><image file='{image}'>{rows}</image></images></dataset>"
    )


def cvat(image="a.jpg", boxes=(CAT,), attributes="", shapes=""):
    rows = "".join(
        f'<box label="{name}" xtl="{x1}" ytl="{y1}" xbr="{x2}" ybr="{y2}" {attributes}/>'
        for name, x1, y1, x2, y2 in boxes
    )
    return f'<annotations><image name="{image}">{rows}{shapes}</image></annotations>'


def createml(image="a.jpg", boxes=(CAT,)):
    def sides(x1, y1, x2, y2):
        return {"x": (x1 + x2) / 2, "y": (y1 + y2) / 2, "width": x2 - x1, "height": y2 - y1}

    annotations = [{"label": name, "coordinates": sides(*box)} for name, *box in boxes]
    return [{"image": image, "annotations": annotations}]


def label_studio(image="a.jpg", boxes=(CAT,), **values):
    results = [
        {
            "original_width": 100,
            "original_height": 50,
            "value": {"x": x1, "y": 2 * y1, "width": x2 - x1, "height": 2 * (y2 - y1)}
            | {"rectanglelabels": [name], **values},
        }
        for name, x1, y1, x2, y2 in boxes
    ]
    return [{"data": {"image": image}, "annotations": [{"result": results}]}]


def table(image="a.jpg", boxes=(CAT,)):
    rows = [",".join(map(str, [image, *box])) for box in boxes]
    return HEADER + "\n".join(rows or [image])


def yolo(boxes=(CAT,)):
    return "".join(
        f"0 {(x1 + x2) / 200} {(y1 + y2) / 100} {(x2 - x1) / 100} {(y2 - y1) / 50}\n"
        for _, x1, y1, x2, y2 in boxes
    )


def boxes_in(path, **options):
    """Each image's name, with its `(label, x1, y1, x2, y2)` rows."""
    return {
        sample.path.name: [
            (label, *box)
            for label, box in zip(
                sample.labels.tolist(), sample.xyxy.round(6).tolist(), strict=True
            )
        ]
        for sample in load_dataset(path, **options)
    }
