"""What is known of PlantVillage's classes, for any model that has them."""

# Folder name: disease id, and the name that a grower knows. Their order is the class index.
CLASSES = {
    "Apple___Apple_scab": ("apple-scab", "Apple scab"),
    "Apple___Black_rot": ("black-rot", "Black rot"),
    "Apple___Cedar_apple_rust": ("cedar-apple-rust", "Cedar apple rust"),
    "Apple___healthy": (None, "Healthy"),
    "Blueberry___healthy": (None, "Healthy"),
    "Cherry_(including_sour)___Powdery_mildew": ("powdery-mildew", "Powdery mildew"),
    "Cherry_(including_sour)___healthy": (None, "Healthy"),
    "Corn_(maize)___Cercospora_leaf_spot Gray_leaf_spot": ("gray-leaf-spot", "Gray leaf spot"),
    "Corn_(maize)___Common_rust_": ("common-rust", "Common rust"),
    "Corn_(maize)___Northern_Leaf_Blight": ("northern-leaf-blight", "Northern leaf blight"),
    "Corn_(maize)___healthy": (None, "Healthy"),
    "Grape___Black_rot": ("black-rot", "Black rot"),
    "Grape___Esca_(Black_Measles)": ("esca", "Esca"),
    "Grape___Leaf_blight_(Isariopsis_Leaf_Spot)": ("leaf-blight", "Leaf blight"),
    "Grape___healthy": (None, "Healthy"),
    "Orange___Haunglongbing_(Citrus_greening)": ("citrus-greening", "Citrus greening"),
    "Peach___Bacterial_spot": ("bacterial-spot", "Bacterial spot"),
    "Peach___healthy": (None, "Healthy"),
    "Pepper,_bell___Bacterial_spot": ("bacterial-spot", "Bacterial spot"),
    "Pepper,_bell___healthy": (None, "Healthy"),
    "Potato___Early_blight": ("early-blight", "Early blight"),
    "Potato___Late_blight": ("late-blight", "Late blight"),
    "Potato___healthy": (None, "Healthy"),
    "Raspberry___healthy": (None, "Healthy"),
    "Soybean___healthy": (None, "Healthy"),
    "Squash___Powdery_mildew": ("powdery-mildew", "Powdery mildew"),
    "Strawberry___Leaf_scorch": ("leaf-scorch", "Leaf scorch"),
    "Strawberry___healthy": (None, "Healthy"),
    "Tomato___Bacterial_spot": ("bacterial-spot", "Bacterial spot"),
    "Tomato___Early_blight": ("early-blight", "Early blight"),
    "Tomato___Late_blight": ("late-blight", "Late blight"),
    "Tomato___Leaf_Mold": ("leaf-mold", "Leaf mold"),
    "Tomato___Septoria_leaf_spot": ("septoria-leaf-spot", "Septoria leaf spot"),
    "Tomato___Spider_mites Two-spotted_spider_mite": ("spider-mites", "Spider mites"),
    "Tomato___Target_Spot": ("target-spot", "Target spot"),
    "Tomato___Tomato_Yellow_Leaf_Curl_Virus": ("yellow-leaf-curl-virus", "Yellow leaf curl virus"),
    "Tomato___Tomato_mosaic_virus": ("mosaic-virus", "Mosaic virus"),
    "Tomato___healthy": (None, "Healthy"),
}

# What published models and data sets call them, beyond the forms that any class name has.
OTHER_PLANT_NAMES = {
    "cherry": ("cherry including sour",),
    "corn": ("corn maize", "maize"),
    "pepper": ("pepper bell", "bell pepper"),
}
OTHER_DISEASE_NAMES: dict[tuple[str, str | None], tuple[str, ...]] = {
    ("corn", "gray-leaf-spot"): ("cercospora leaf spot", "cercospora gray leaf spot"),
    ("orange", "citrus-greening"): ("huanglongbing", "huanglongbing citrus greening"),
    ("tomato", "leaf-mold"): ("leaf mould",),
    ("tomato", "spider-mites"): ("two-spotted spider mite",),
}
BACKGROUND = "Background_without_leaves"  # the 39th class of its augmented copy
