//! `[models]`, and the `model` keys that name one.

use std::collections::BTreeMap;

use url::Url;

use super::loader::Loader;
use crate::team::{
    file::{ModelTable, Text},
    plan::{ModelRef, ModelSpec, OutsideAccess, find_model, providers},
};

pub fn read(
    loader: &mut Loader,
    outside_access: &mut OutsideAccess,
    tables: BTreeMap<Text, ModelTable>,
) -> BTreeMap<String, ModelSpec> {
    let specs = tables
        .into_iter()
        .filter_map(|(label, table)| model(loader, outside_access, &label, table));
    specs.map(|spec| (spec.label.clone(), spec)).collect()
}

pub fn reference(
    loader: &mut Loader,
    written: Option<&Text>,
    models: &BTreeMap<String, ModelSpec>,
) -> Option<ModelRef> {
    let written = written?;
    if written.get_ref() == "auto" {
        return Some(ModelRef::Auto);
    }
    let found = find_model(written.get_ref(), models).map_err(|hint| {
        loader.problem(written.span(), format!("`{written}` is not a model"), hint)
    });
    found.ok().map(|spec| ModelRef::Fixed(spec.into()))
}

fn model(
    loader: &mut Loader,
    outside_access: &mut OutsideAccess,
    label: &Text,
    table: ModelTable,
) -> Option<ModelSpec> {
    if label.get_ref() == "auto" {
        loader.warn("`auto` always means the environment's model, so rename [models.auto]".into());
    }
    let provider = match &table.provider {
        Some(provider) => providers::named(&format!("{provider}/{}", table.name))
            .map_err(|error| loader.problem(provider.span(), "unknown provider", error.to_string()))
            .map(Some)
            .ok()?,
        None => None,
    };
    let url = match &table.url {
        Some(written) => Some(url(loader, written)?),
        None => provider.as_ref().map(|provider| provider.url.clone()),
    };
    let (Some(url), Some(api)) = (url, table.api.or(provider.as_ref().map(|p| p.api))) else {
        let what = format!("the model `{label}` needs `api` and `url`, or a `provider`");
        loader.problem(label.span(), what, "");
        return None;
    };
    if let Some(price) = &table.price {
        let rates = price.get_ref();
        let rates = [Some(rates.input), Some(rates.output), rates.cached, rates.cache_write];
        if rates.into_iter().flatten().any(|rate| !rate.is_finite() || rate < 0.0) {
            loader.problem(price.span(), "a price is zero or more dollars a million tokens", "");
        }
    }

    let is_custom = table.url.is_some()
        || table.key_env.is_some()
        || !table.extra.is_empty()
        || !table.headers.is_empty();
    for name in table.headers.keys().filter(|it| http::HeaderName::try_from(it.get_ref()).is_err())
    {
        loader.problem(name.span(), "this is not a header's name", "such as `api-key`");
    }
    let (known, listed) = provider.as_ref().map(|it| (it.provider, it.price)).unwrap_or_default();
    let has_schemas = provider.as_ref().is_none_or(|named| named.structured_output);
    let (usual_key, mut extra) =
        provider.map(|named| (named.key_env, named.extra)).unwrap_or_default();
    extra.extend(table.extra);
    let spec = ModelSpec {
        label: label.get_ref().clone(),
        provider: known,
        headers: table.headers.into_iter().map(|(name, it)| (name.into_inner(), it.0)).collect(),
        api,
        url,
        moved_by: None,
        name: table.name,
        key_env: table.key_env.map(|name| name.0).or(usual_key),
        context_window: table.context_window.map(Into::into),
        max_output: table.max_output.map(Into::into),
        price: table.price.map(toml::Spanned::into_inner).or(listed),
        extra,
        text_tool_calls: table.text_tool_calls,
        structured_output: table.structured_output.unwrap_or(has_schemas),
    };
    if is_custom {
        outside_access.model(&spec);
    }
    Some(spec)
}

pub fn url(loader: &mut Loader, written: &Text) -> Option<Url> {
    let url = Url::parse(written.get_ref()).ok();
    let url = url.filter(|url| matches!(url.scheme(), "http" | "https"));
    if url.is_none() {
        loader.problem(written.span(), "this is not a URL", "such as http://127.0.0.1:8080/v1");
    }
    url
}
