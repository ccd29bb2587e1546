from eurosent.settings import load_settings
from eurosent.store import open_store
from eurosent.wire.topics import SEGMENT_S, USUAL_KEEP_S
from eurosent_core.counting.counts import HOUR_S
from tests.store.made import NOW, Made, scored


def test_a_post_sent_again_while_kafka_holds_it_counts_once(tmp_path):
    with open_store(load_settings(data_dir=tmp_path), create=True) as store:
        store.commit([scored(Made("1"))], NOW)
        for now in range(NOW, NOW + USUAL_KEEP_S + SEGMENT_S + HOUR_S, HOUR_S):
            store.commit([scored()], now)
        assert store.commit([scored(Made("1"))], now).repeated == 1
