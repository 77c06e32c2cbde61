from tests.demo.show import show


def test_a_fleet_lands_its_good_work_and_main_always_passes(tmp_path, capsys):
    assert len(show(tmp_path)) == 7
    told = capsys.readouterr().out
    assert told.count('lands "') == 7
    assert 'REFUSES "Round prices down"' in told
