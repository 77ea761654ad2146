from datetime import date

import pytest

from ml.names import Position, parse_name


@pytest.mark.parametrize(
    ("name", "position"),
    [
        ("a_cropped_5_1.25e+03um T178um S.tif", Position("um", 1250, 178)),
        ("a_3N_65.6um N540um I.tif", Position("um", -65.6, -540)),
        ("a_5_800um T.tif", Position("um", 800, 0)),
        ("a_2p5degS_confocal.png", Position("deg", 0, 2.5)),
        ("JC_0002_BL_0.08_aligned.tif", None),
        ("JC_0001_2degT.tif", Position("deg", 2, 0)),
        ("a_2024_02_20_2degT.tif", Position("deg", 2, 0)),
        ("a_T2deg_S1deg.tif", Position("deg", 2, 1)),
        ("a_2degT1degS.tif", Position("deg", 2, 1)),
        ("a_2degT_1deg_n_50.tif", Position("deg", 2, 0)),
        ("a_1,250um T.tif", Position("um", 1250, 0)),
        ("a_1_5degT.tif", None),
        ("a_0-5degT.tif", None),
        ("a_1deg_t0.tif", None),
        ("a_2degT_1degN.tif", None),
        ("a_790nm_100um_square.tif", None),
    ],
)
def test_positions(name, position):
    assert parse_name(name).position == position


@pytest.mark.parametrize(
    ("name", "subject"),
    [
        ("JC_0002_BL_0.08.tif", "JC_0002"),
        ("ad_10253 left.TIF", "AD_10253"),
        ("IMG_0001.jpg", None),
        ("AO_2024_P5.tif", None),
        ("XY_2023_P5.tif", None),
        ("OD_001_smith.tif", None),
        ("sumnorm_20053R_V002.tif", None),
        ("2036L_split_0064.tif", None),
    ],
)
def test_only_a_name_that_starts_like_a_subject_gives_one(name, subject):
    assert parse_name(name).subject == subject


@pytest.mark.parametrize(
    ("name", "modality"),
    [
        ("AVG_P1_rpe_oct.tif", "oct"),
        ("P1 AOOCT-RPE 3.tif", "oct"),
        ("P1_12Oct2021.tif", None),
        ("P1_RPE_Oct_2021.tif", None),
        ("P1_AOOCT_cones.tif", None),
        ("4oct_RPE65.tif", None),
    ],
)
def test_oct_is_named_only_beside_rpe_and_never_by_a_month(name, modality):
    assert parse_name(name).modality == modality


def test_channels_share_a_name_whatever_the_order_of_eye_and_modality():
    names = [
        "JC_0002_20150302_OS_confocal_0040_m1.tif",
        "JC_0002_20150302_OS__split_det__0040_m2.tif",
        "JC_0002_20150302_avg_OS_0040_m3.tif",
    ]
    facts = [parse_name(name) for name in names]
    assert [each.modality for each in facts] == ["confocal", "split", "dark-field"]
    assert {(each.channel_free, each.eye, each.visit) for each in facts} == {
        ("JC_0002_20150302_OS_0040", "OS", date(2015, 3, 2))
    }


def test_an_averaged_confocal_image_is_confocal():
    assert parse_name("JC_0002_avg_confocal.tif").modality == "confocal"


def test_a_lone_avg_may_mean_averaged_unless_it_stands_where_instruments_name_the_channel():
    assert parse_name("JC_0002_roi_avg.tif").may_be_averaged
    assert not parse_name("CS_13213_20150302_avg_OS_0069_ref_20.tif").may_be_averaged
