from auditor.providers.base import Provider
from auditor.providers.registry import APIS, provider_for


def test_every_api_has_a_provider_that_the_window_can_offer_at_any_address():
    for api in APIS:
        assert issubclass(provider_for(api), Provider)
        assert "" in provider_for(api).servers.values()
